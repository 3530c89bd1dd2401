//! How any name is written in a cell or on a line, so that it stays text and can be read back.

/// A formula gets a leading apostrophe. Quotes keep separators, and the spaces that a reader would trim.
pub fn tsv_cell(text: &str) -> String {
    let text = if needs_apostrophe(text) { format!("'{text}") } else { text.to_owned() };
    let needs_quotes =
        text.starts_with('"') || text.contains(['\t', '\r', '\n']) || text.trim() != text || is_fence(&text);
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// Apostrophes before a formula get one more, or `'=a` would come back as `=a`.
fn needs_apostrophe(text: &str) -> bool {
    let rest = text.trim_start_matches('\'');
    rest.starts_with(['\t', '\r']) || rest.trim_start().starts_with(['=', '+', '-', '@'])
}

pub(super) fn without_apostrophe(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_apostrophe(rest)).unwrap_or(cell)
}

/// A table that was copied out of Markdown keeps its code fence.
pub(super) fn is_fence(row: &str) -> bool {
    row.trim_start().starts_with("```")
}

/// The text as it is, unless it could break a line or steer a terminal: then it is a JSON string.
pub fn as_line(text: &str) -> String {
    if needs_escapes(text) { escaped(text) } else { text.to_owned() }
}

/// The text that [`as_line`] changed into `line`, if there is one.
pub fn unescaped(line: &str) -> Option<String> {
    let text: String = line.starts_with('"').then(|| serde_json::from_str(line).ok())??;
    (escaped(&text) == line && needs_escapes(&text)).then_some(text)
}

/// Text that reads as other text's escaped form is escaped too, so that no two are written alike.
fn needs_escapes(text: &str) -> bool {
    text.chars().any(is_unprintable) || unescaped(text).is_some()
}

/// A reader drops a byte-order mark.
fn is_unprintable(letter: char) -> bool {
    letter.is_control() || letter == '\u{feff}'
}

fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' | '\t' | '\r' | '\n' => letter.escape_default().to_string(),
        _ if is_unprintable(letter) => format!("\\u{:04x}", letter as u32),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
