//! Prints figures as rows of a Markdown table, and holds each against its target.

use crate::Result;

/// A number, and how it is printed.
#[derive(Clone, Copy)]
pub enum Quantity {
    Ratio(f64),
    Seconds(f64),
    Milliseconds(f64),
    Microseconds(f64),
    Kibibytes(f64),
    Megabytes(f64),
    Count(usize),
}

impl Quantity {
    fn value(self) -> f64 {
        match self {
            Self::Ratio(n)
            | Self::Seconds(n)
            | Self::Milliseconds(n)
            | Self::Microseconds(n)
            | Self::Kibibytes(n)
            | Self::Megabytes(n) => n,
            Self::Count(n) => n as f64,
        }
    }

    /// Prints `n` in this quantity's unit, with no more decimals than matter.
    fn in_unit(self, n: f64) -> String {
        let (decimals, unit) = match self {
            Self::Ratio(_) => (3, "x"),
            Self::Seconds(_) => (2, " s"),
            Self::Milliseconds(_) => (2, " ms"),
            Self::Microseconds(_) => (3, " µs"),
            Self::Kibibytes(_) => (1, " KiB"),
            Self::Megabytes(_) => (0, " MB"),
            Self::Count(_) => (0, ""),
        };
        let scale = 10f64.powi(decimals);
        format!("{}{unit}", (n * scale).round() / scale)
    }
}

/// One row. The target and cudarc's figure are in the unit of cuew's.
pub struct Figure {
    pub name: String,
    pub cuew: Quantity,
    pub at_most: Option<f64>,
    pub cudarc: Option<f64>,
    /// The raw measurements.
    pub detail: String,
}

impl Figure {
    /// Lowers the target to cudarc's figure, if that is lower.
    pub fn and_no_more_than_cudarc(self) -> Self {
        Self { at_most: self.at_most.into_iter().chain(self.cudarc).reduce(f64::min), ..self }
    }
}

#[derive(Default)]
pub struct Report {
    missed: Vec<String>,
}

impl Report {
    pub fn table(&self, caption: &str) {
        println!("\n{caption}\n");
        println!("| figure | cuew | target | cudarc | measured |");
        println!("| --- | --- | --- | --- | --- |");
    }

    pub fn add(&mut self, Figure { name, cuew, at_most, cudarc, detail }: Figure) {
        let target = match at_most {
            None => String::new(),
            Some(limit) if cuew.value() <= limit => format!("{}: met", cuew.in_unit(limit)),
            Some(limit) => {
                self.missed.push(name.clone());
                format!("{}: MISSED", cuew.in_unit(limit))
            }
        };
        let cudarc = cudarc.map(|n| cuew.in_unit(n)).unwrap_or_default();
        println!("| {name} | {} | {target} | {cudarc} | {detail} |", cuew.in_unit(cuew.value()));
    }

    pub fn verdict(&self) -> Result<()> {
        if self.missed.is_empty() {
            return Ok(());
        }
        Err(format!("missed the target for:\n  {}", self.missed.join("\n  ")).into())
    }
}
