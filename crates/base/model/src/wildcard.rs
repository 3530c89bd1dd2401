/// Matches the whole of `text` against JaCoCo's wildcards: `*` is any run of characters and `?` is any one.
pub fn matches_wildcard(pattern: &str, text: &str) -> bool {
    // Most patterns are packages that most names are not in, and compiling one costs an allocation.
    let literal_start = pattern.split(['*', '?']).next().unwrap_or_default();
    text.starts_with(literal_start) && wildmatch::WildMatch::new(pattern).matches(text)
}

pub fn matches_any_wildcard(patterns: &[&str], text: &str) -> bool {
    patterns.iter().any(|pattern| matches_wildcard(pattern, text))
}

#[cfg(test)]
mod tests {
    use super::matches_wildcard;

    #[test]
    fn matches_whole_names() {
        assert!(matches_wildcard("org.*.C?", "org.a.b.Cé"));
        assert!(matches_wildcard("*a*b", "aab_ab"));
        assert!(matches_wildcard("*", ""));
        assert!(!matches_wildcard("org.*", "xorg.a"));
        assert!(!matches_wildcard("*a?", "ba"));
        assert!(!matches_wildcard("[a]", "a"));
    }
}
