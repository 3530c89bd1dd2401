//! Tells which values of an environment, a command line or system properties are secret.

use super::Secrets;
use crate::matches_any_wildcard;

/// A shorter value would be found all over any text.
const SHORTEST_KNOWN: usize = 4;
const SHORTEST_POSSIBLE: usize = 6;

/// Anywhere in a name.
const SECRET_PARTS: &[&str] = &["password", "passwd", "passphrase", "passcode", "secret", "credential", "apikey"];
/// As a name's last word.
const SECRET_ENDS: &[&str] = &["pass", "pwd", "pw", "token", "pin", "otp", "creds", "cookie", "authorization"];
/// Likewise, but alone they have other meanings too.
const WEAK_ENDS: &[&str] = &["key", "auth", "pat", "salt", "p"];
/// A name that ends so says where a secret is, or how it is handled.
const HARMLESS_ENDS: &[&str] = &["file", "path", "dir", "stdin", "name", "length", "type", "encoder", "policy"];
/// The system's own, whose values are common words of other texts.
const PUBLIC_VARIABLES: &[&str] =
    &["USER", "USERNAME", "LOGNAME", "HOSTNAME", "LANG*", "LC_*", "TZ", "TERM*", "COLORTERM", "OS", "*PATH", "DIFA_*"];

impl Secrets {
    pub fn add_variable(&mut self, name: &str, value: &str) {
        self.add_property(name, value);
        if !matches_any_wildcard(PUBLIC_VARIABLES, name) {
            self.add_possible(name, value);
        }
    }

    /// Tests set properties to their own data, so one without a telling name counts only if its value looks made up.
    pub fn add_property(&mut self, name: &str, value: &str) {
        let is_of_jdk = matches_any_wildcard(&["java.*", "sun.*", "os.*", "user.*", "jdk.*", "test"], name);
        self.add_named(name, value);
        self.add_words(&[value]);
        if looks_made_up(value) && !is_of_jdk && !matches_any_wildcard(PUBLIC_VARIABLES, name) {
            self.add_possible(name, value);
        }
    }

    /// The words of a command line. One that has spaces may be a command line itself.
    pub fn add_words(&mut self, words: &[impl AsRef<str>]) {
        let mut flag = None;
        for word in words.iter().map(AsRef::as_ref) {
            match (flag.take().filter(|_| !word.starts_with('-')), word.split_once(':')) {
                (Some("-u" | "--user"), Some((_, password))) => self.add_known(password),
                (Some(flag), _) => self.add_named(flag, word),
                (None, _) => {}
            }
            flag = (word.starts_with('-') && !word.contains(['=', ' '])).then_some(word);
            self.add_parts(word);
            if word.contains(char::is_whitespace) {
                let inner = shlex::split(word).filter(|inner| inner.iter().all(|it| it.len() < word.len()));
                self.add_words(&inner.unwrap_or_else(|| word.split_whitespace().map(str::to_owned).collect()));
            }
        }
    }

    /// `name=value`, also in a URL or a connection string, and a URL's password.
    fn add_parts(&mut self, word: &str) {
        let parts = word.split(['?', '&', ';', ',']).chain([word]);
        for (name, value) in parts.filter_map(|part| part.split_once('=')) {
            if !name.trim().contains([' ', '?', '&', ';', ',']) {
                self.add_named(name.strip_prefix("-D").unwrap_or(name), value);
            }
        }
        if let Some((name, value)) = word.split_once(": ").filter(|(name, _)| !name.contains(' ')) {
            self.add_named(name, value);
        }
        let login = word.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
        if let Some((_, password)) = login.and_then(|(login, _)| login.split_once(':')) {
            self.add_known(password);
        }
    }

    fn add_named(&mut self, name: &str, value: &str) {
        let words = words_of(name);
        let (Some(first), Some(last)) = (words.first(), words.last().map(String::as_str)) else { return };
        let is_secret = SECRET_PARTS.iter().any(|part| words.concat().contains(part))
            || SECRET_ENDS.contains(&last)
            || WEAK_ENDS.contains(&last) && (words.len() > 1 && last != "p" || looks_made_up(value));
        if is_secret && !HARMLESS_ENDS.contains(&last) && first != "no" {
            self.add_known(value);
        }
    }

    fn add_known(&mut self, value: &str) {
        if value.trim().len() >= SHORTEST_KNOWN && !is_plain(value) {
            self.known.extend([value.trim().to_owned(), url_encoded(value.trim())]);
        }
    }

    fn add_possible(&mut self, name: &str, value: &str) {
        if value.trim().len() >= SHORTEST_POSSIBLE && !is_plain(value) {
            self.possible.entry(value.trim().to_owned()).or_insert_with(|| name.to_owned());
        }
    }
}

/// In lower case, split at punctuation and where a capital follows a small letter.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Letters and digits together, unlike a word, a number, a version or a file's name.
fn looks_made_up(value: &str) -> bool {
    let has = |is_kind: fn(char) -> bool| value.contains(is_kind);
    value.len() >= SHORTEST_POSSIBLE && has(char::is_alphabetic) && has(char::is_numeric) && !value.contains(['.', ' '])
}

/// A switch, or a place on this machine.
fn is_plain(value: &str) -> bool {
    let path = std::path::Path::new(value);
    ["true", "false", "null", "none"].iter().any(|word| value.eq_ignore_ascii_case(word))
        || path.is_absolute() && path.exists()
}

fn url_encoded(value: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');
    percent_encoding::utf8_percent_encode(value, RESERVED).to_string()
}
