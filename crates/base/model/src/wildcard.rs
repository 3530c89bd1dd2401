/// Matches the whole of `text` against JaCoCo's wildcards: `*` is any run of characters and `?` is any one.
pub fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    let mut after_last_star = None;
    loop {
        match pattern.next() {
            Some('*') => after_last_star = Some((pattern.clone(), text.clone())),
            wanted => match (wanted, text.next()) {
                (None, None) => return true,
                (Some(wanted), Some(found)) if wanted == '?' || wanted == found => {}
                _ => {
                    let Some((star_pattern, star_text)) = &mut after_last_star else { return false };
                    if star_text.next().is_none() {
                        return false;
                    }
                    (pattern, text) = (star_pattern.clone(), star_text.clone());
                }
            },
        }
    }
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
