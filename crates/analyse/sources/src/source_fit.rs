//! Whether a Java source can be the one that a class was compiled from.
//!
//! A class file holds no checksum of its source. But its code lies on lines that are neither blank nor comments, and
//! each method's code lies in that method's declaration, and nearly every edit that moves lines breaks one of the two.

use difa_model::{ClassInfo, MethodInfo};
use std::ops::RangeInclusive;

const BRIDGE: u16 = 0x0040;
const SYNTHETIC: u16 = 0x1000;

/// A source with spaces for its comments, and quotes for all that is in its literals.
pub struct BareSource {
    text: String,
    line_starts: Vec<usize>,
}

impl BareSource {
    pub fn of(lines: &[String]) -> Self {
        let text = without_comments_and_literals(&lines.join("\n"));
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, line_starts }
    }

    /// The first sign that the class was compiled from other text.
    pub fn misfit(&self, class: &ClassInfo) -> Option<String> {
        // Compilers give the methods that they make any line.
        let is_written =
            |method: &&MethodInfo| method.access & (BRIDGE | SYNTHETIC) == 0 || method.signature.starts_with("lambda$");
        class.methods.iter().filter(is_written).find_map(|method| {
            let lines = || method.blocks.iter().flat_map(|block| &block.lines).map(|&line| usize::from(line));
            if let Some(line) = lines().find(|&line| line > 0 && self.line(line).trim().is_empty()) {
                return Some(format!("line {line} had code and has none"));
            }
            let (name, first, last) = (name_of(method), lines().min()?, lines().max()?);
            let declarations = self.declarations(name);
            let is_generated = declarations.len() < class.methods.iter().filter(|it| name_of(it) == name).count()
                || ["@", "record ", "enum "].iter().any(|sign| self.line(first).contains(sign));
            let fits = is_generated || declarations.iter().any(|it| it.contains(&first) && it.contains(&last));
            (!fits).then(|| format!("`{name}` is no longer at line {first}"))
        })
    }

    fn line(&self, line: usize) -> &str {
        let start = line.checked_sub(1).and_then(|at| self.line_starts.get(at));
        start.and_then(|&start| self.text[start..].lines().next()).unwrap_or_default()
    }

    /// The lines of each `name(...) ... {...}`.
    fn declarations(&self, name: &str) -> Vec<RangeInclusive<usize>> {
        let line_at = |offset: usize| self.line_starts.partition_point(|&start| start <= offset);
        let declaration = |(start, _): (usize, &str)| {
            let is_whole_word = !self.text[..start].ends_with(|it: char| is_in_word(it) || it == '.');
            let parameters = Some(self.text[start + name.len()..].trim_start()).filter(|_| is_whole_word)?;
            let after_parameters = past_brackets(parameters, '(', ')')?;
            let is_in_clause = |it: char| is_in_word(it) || it.is_whitespace() || ".,[]@".contains(it);
            let after_body = past_brackets(after_parameters.trim_start_matches(is_in_clause), '{', '}')?;
            Some(line_at(start)..=line_at(self.text.len() - after_body.len() - 1))
        };
        self.text.match_indices(name).filter_map(declaration).collect()
    }
}

fn name_of(method: &MethodInfo) -> &str {
    method.signature.split('(').next().unwrap_or_default()
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

/// What follows the bracket that closes the one with which `text` starts.
fn past_brackets(text: &str, open: char, close: char) -> Option<&str> {
    let (inside, mut depth) = (text.strip_prefix(open)?, 1);
    let closes = |letter: char| {
        depth += i32::from(letter == open) - i32::from(letter == close);
        depth == 0
    };
    inside.split_once(closes).map(|(_, after)| after)
}

fn without_comments_and_literals(source: &str) -> String {
    let enclosures =
        [("//", "\n", ' '), ("/*", "*/", ' '), ("\"\"\"", "\"\"\"", '"'), ("\"", "\"", '"'), ("'", "'", '"')];
    let (mut bare, mut rest) = (String::new(), source);
    while let Some(letter) = rest.chars().next() {
        let Some(&(open, close, filler)) = enclosures.iter().find(|(open, ..)| rest.starts_with(open)) else {
            bare.push(letter);
            rest = &rest[letter.len_utf8()..];
            continue;
        };
        let mut is_escaped = false;
        let end = rest.char_indices().skip(open.len()).find(|&(at, letter)| {
            let was_escaped = is_escaped;
            is_escaped = filler == '"' && letter == '\\' && !was_escaped;
            !was_escaped && rest[at..].starts_with(close)
        });
        let enclosed;
        (enclosed, rest) = rest.split_at(end.map_or(rest.len(), |(at, _)| at + close.len()));
        bare.extend(enclosed.chars().map(|letter| if letter == '\n' { letter } else { filler }));
    }
    bare
}

#[cfg(test)]
mod tests {
    use super::*;
    use difa_model::{BlockEnd, BlockInfo};

    const SOURCE: &str = r#"class Cart {
        String open() throws java.io.IOException {
            return "/* \" }" + '"'; // {
        }
        void close() {
            open();
        }
    }"#;

    fn misfit(source: &str) -> Option<String> {
        let method = |signature: &str, lines: &[u16]| MethodInfo {
            signature: signature.into(),
            access: 0,
            checksum: 0,
            checksum_with_debug_data: 0,
            blocks: vec![BlockInfo { offset: 0, lines: lines.to_vec(), end: BlockEnd::Exit }],
        };
        let methods = vec![method("open()V", &[3]), method("close()V", &[6, 7]), method("getGenerated()I", &[1])];
        let lines: Vec<_> = source.lines().map(str::to_owned).collect();
        BareSource::of(&lines).misfit(&ClassInfo { methods, ..ClassInfo::default() })
    }

    #[test]
    fn lines_that_moved_are_noticed_and_a_comment_beside_the_code_is_not() {
        assert_eq!(misfit(SOURCE), None);
        assert_eq!(misfit(&SOURCE.replace("open();", "open(); /* } */")), None);
        assert_eq!(misfit(&format!("/*\n * A cart.\n */\n{SOURCE}")).unwrap(), "line 3 had code and has none");
        assert_eq!(misfit(&format!("import a;\nimport b;\n{SOURCE}")).unwrap(), "`open` is no longer at line 3");
        assert_eq!(misfit(&SOURCE.replace("close() {\n", "close() {")).unwrap(), "`close` is no longer at line 6");
    }
}
