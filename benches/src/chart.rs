//! Draws the headline table of docs/performance.md, so that the page and its chart hold the same figures.

use std::fs;
use std::path::Path;

use crate::Result;

/// In pixels: the picture's width, a row's height, and the length of cudarc's bar.
const WIDTH: usize = 640;
const ROW: usize = 68;
const BAR: f64 = 420.0;

/// In the order of the table's columns of times.
const RIVALS: [(&str, &str); 2] = [("cuew", "#1f6feb"), ("cudarc", "#9aa4af")];

/// Writes performance.svg. The first table's columns are the work, cuew's time and cudarc's time.
pub fn draw(docs: &Path) -> Result<()> {
    let page = fs::read_to_string(docs.join("performance.md"))?;
    let is_row = |line: &&str| line.starts_with('|');
    let rows = Vec::from_iter(page.lines().skip_while(|it| !is_row(it)).take_while(is_row).skip(2));
    let height = rows.len() * ROW + 12;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {height}' width='{WIDTH}' \
         font-family='sans-serif' font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n"
    );
    for (row, top) in rows.into_iter().zip((22..).step_by(ROW)) {
        let [_, work, ours, theirs, ..] = Vec::from_iter(row.split('|').map(str::trim))[..] else {
            return Err(format!("this row has no two times: {row}").into());
        };
        let work = work.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
        svg += &format!("<text x='12' y='{top}' font-weight='bold'>{work}</text>\n");
        for (((name, colour), time), y) in
            RIVALS.into_iter().zip([ours, theirs]).zip([top + 7, top + 26])
        {
            let length = (BAR * seconds(time)? / seconds(theirs)?).max(1.0);
            svg +=
                &format!("<rect x='12' y='{y}' width='{length:.0}' height='16' fill='{colour}'/>");
            svg +=
                &format!("<text x='{:.0}' y='{}'>{name}: {time}</text>\n", length + 18.0, y + 13);
        }
    }
    Ok(fs::write(docs.join("performance.svg"), svg + "</svg>\n")?)
}

fn seconds(time: &str) -> Result<f64> {
    match time.split_once(' ') {
        Some((number, "s")) => Ok(number.parse()?),
        Some((number, "ms")) => Ok(number.parse::<f64>()? / 1e3),
        Some((number, "µs")) => Ok(number.parse::<f64>()? / 1e6),
        _ => Err(format!("{time:?} is no time in s, ms or µs").into()),
    }
}
