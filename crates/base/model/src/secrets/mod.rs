//! The values that a process was given and that must be in no text that we keep.

mod finding;
mod masking;

use masking::MASK;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Secrets {
    /// Values whose name or place says that they are secret.
    known: BTreeSet<String>,
    /// Any other value may be one too. Each has the name that stands for it.
    possible: BTreeMap<String, String>,
}

impl Secrets {
    /// From this process's environment and command line.
    pub fn of_process() -> Self {
        let mut secrets = Self::default();
        for (name, value) in std::env::vars_os() {
            secrets.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets.add_words(&Vec::from_iter(std::env::args_os().map(|word| word.to_string_lossy().into_owned())));
        secrets
    }

    /// For messages and output.
    pub fn mask_text(&self, text: &[u8]) -> Vec<u8> {
        let possible = self.possible.iter().map(|(value, name)| (value.as_str(), format!("${{{name}}}")));
        let known = || self.known.iter().map(String::as_str);
        masking::mask(text, known().map(|value| (value, MASK.to_owned())).chain(possible), known())
    }

    /// A test's name is its identity, so it loses only what is known to be secret, and only as a whole.
    pub fn mask_name(&self, name: &str) -> String {
        let known = self.known.iter().map(|value| (value.as_str(), MASK.to_owned()));
        String::from_utf8_lossy(&masking::mask(name.as_bytes(), known, std::iter::empty())).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    fn masked(variable: &str, text: &str) -> String {
        let (mut secrets, (name, value)) = (Secrets::default(), variable.split_once('=').unwrap());
        secrets.add_variable(name, value);
        String::from_utf8(secrets.mask_text(text.as_bytes())).unwrap()
    }

    fn named(line: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add_words(&shlex::split(line).unwrap());
        secrets.mask_name(line)
    }

    #[test]
    fn a_variable_is_masked_whatever_its_name() {
        assert_eq!(masked("CARD_PIN=4711", "was: <4711>, not 147110"), "was: <***>, not 147110");
        assert_eq!(masked("DB_LOGIN=opensesame", "was: <opensesame>."), "was: <${DB_LOGIN}>.");
        assert_eq!(masked("DB=pg://bob:s3cr3t@db/x", "bob, s3cr3t"), "bob, ***");
        assert_eq!(masked("DB=jdbc:h2:x;user=bob;PASSWORD=s3cr3t", "bob, s3cr3t"), "bob, ***");
        assert_eq!(masked("MAVEN_OPTS=-Xmx1g -DapiKey=s3cr3t", "s3cr3t"), "***");
        assert_eq!(masked("LANG=C.UTF-8", "C.UTF-8"), "C.UTF-8");
        assert_eq!(masked("USE_PASSWORD=true", "true"), "true");
    }

    #[test]
    fn a_secret_is_masked_when_it_is_split_cut_or_escaped() {
        assert_eq!(masked("DB_PASS=hunter2", "but was:<hunter[2]>"), "but was:<***]>");
        assert_eq!(masked("TOKEN=ghp_0123456789abcdef", "<...3456789ab[cdef]> ghp_01234..."), "<...***]> ***...");
        assert_eq!(masked("DB_PASS=p@ss/w", "?p=p%40ss%2Fw"), "?p=***");
        assert_eq!(masked("DB_PASS=pässwörter1", "ässwörter, pässwörtä"), "***, ***ä");
    }

    #[test]
    fn a_secret_that_is_a_word_of_the_code_leaves_the_code_alone() {
        let trace = "\tat org.shop2go.Cart.add(Cart.java:3)\n";
        assert_eq!(masked("DB_PASSWORD=shop2go", trace), trace);
        assert_eq!(masked("DB_PASSWORD=test", "src/test/a.xml: test."), "src/test/a.xml: ***.");
        assert_eq!(masked("DB_PASSWORD=password123", "wrong password"), "wrong password");
    }

    #[test]
    fn a_command_line_loses_its_secrets_and_nothing_else() {
        assert_eq!(named("Main --password hunter2 a.xml"), "Main --password *** a.xml");
        assert_eq!(named("Main --db-pass='two words' -u bob:s3cr3t"), "Main --db-pass='***' -u bob:***");
        assert_eq!(named("Main -p hunter22 https://bob:s3cr3t@host/"), "Main -p *** https://bob:***@host/");
        assert_eq!(named("sh -c 'login --token abcdef'"), "sh -c 'login --token ***'");
        for line in
            ["Main --key name -p 8080", "Main --token-file a.txt", "Main --no-password case0001 --bypass it.txt"]
        {
            assert_eq!(named(line), line);
        }
    }
}
