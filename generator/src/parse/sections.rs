//! Tells which section of NVIDIA's manual a line of a header belongs to, from its Doxygen groups.

/// The lines at which the section changes, in order.
pub struct Sections(Vec<(usize, Option<String>)>);

impl Sections {
    pub fn scan(header: &str) -> Self {
        let mut changes = Vec::new();
        let mut open: Vec<Option<&str>> = Vec::new();
        let mut named = None;
        for (line, text) in (1..).zip(header.lines()) {
            let mut words = text.split_whitespace();
            if words.any(|word| word == "\\defgroup" || word == "\\addtogroup") {
                named = words.next().filter(|id| id.bytes().all(is_identifier_byte));
            }
            if text.contains("@{") {
                open.push(named.take());
            } else if text.contains("@}") {
                open.pop();
            } else {
                continue;
            }
            changes.push((line, open.iter().rev().find_map(|id| id.map(str::to_owned))));
        }
        Self(changes)
    }

    /// The group's identifier, such as `CUDA_MEM`.
    pub fn at(&self, line: usize) -> Option<&str> {
        let before = self.0.partition_point(|&(start, _)| start <= line);
        self.0[..before].last()?.1.as_deref()
    }
}

/// The identifier ends up in a doc comment, so nothing else may pass.
fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_nested_groups_and_ends_with_them() {
        let sections = Sections::scan(
            " * \\defgroup A x\n * @{\nf\n * \\defgroup B x\n * @{\ng\n/** @} */\nh\n/** @} */\ni",
        );
        let found = [1, 3, 6, 8, 10].map(|line| sections.at(line));
        assert_eq!(found, [None, Some("A"), Some("B"), Some("A"), None]);
    }
}
