//! What a test framework says of a test: where it lies, and how a build tool can select it.

/// Empty for a test that no framework ran.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    /// A path from the build's root, if the build has several modules.
    pub module: Option<String>,
    /// `failsafe` for its tests.
    pub plugin: Option<String>,
    pub class: Option<String>,
    pub method: Option<String>,
    /// The method's parameter types, apart by commas.
    pub parameters: Option<String>,
    /// The superclass that declares the method.
    pub declared_by: Option<String>,
    /// The JUnit Platform's unique id, where the class and the method do not select the test.
    pub unique_id: Option<String>,
    /// These two are JUnit 4's own names for it, where they are not its class and method.
    pub reported_class: Option<String>,
    pub member: Option<String>,
    /// The class whose tests are steps of one scenario, of which all must run or none.
    pub scenario: Option<String>,
    /// The suites and classes around it, outermost first.
    pub within: Vec<String>,
    pub superclasses: Vec<String>,
    /// The JUnit Platform's suites that ran it, and those of them that ran it a second time.
    pub suites: Vec<String>,
    pub repeating_suites: Vec<String>,
    /// The set-ups that it shares with tests of other classes, such as a Spring context.
    pub setups: Vec<String>,
    /// TestNG's groups, and its patterns for the groups and methods that must run first.
    pub groups: Vec<String>,
    pub needs_groups: Vec<String>,
    pub needs_methods: Vec<String>,
    /// A launcher can select it only with its whole class.
    pub is_only_by_class: bool,
    /// Its runner adds to the method's name.
    pub is_suffixed: bool,
    /// A build tool's filter does not reach it.
    pub is_unfiltered: bool,
    /// Its `suites` are those of an earlier recording.
    pub has_inherited_suites: bool,
}

impl Identity {
    /// Takes a property as the agent, event logs and stores write it. Lists have an item on each line.
    pub fn set(&mut self, key: &str, value: &str) {
        if let Some((_, text)) = self.texts().into_iter().find(|it| it.0 == key) {
            text.get_or_insert_with(|| value.to_owned());
        } else if let Some((_, flag)) = self.flags().into_iter().find(|it| it.0 == key) {
            *flag = true;
        } else if let Some((_, list)) = self.lists().into_iter().find(|it| it.0 == key) {
            for item in value.split(separator(key)) {
                if !list.iter().any(|known| known == item) {
                    list.push(item.to_owned());
                }
            }
        }
    }

    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    pub fn module(&self) -> Option<&str> {
        self.module.as_deref()
    }

    pub fn class_and_method(&self) -> Option<(&str, &str)> {
        self.class().zip(self.method.as_deref())
    }

    pub(crate) fn into_properties(mut self) -> Vec<(String, String)> {
        let mut all = Vec::new();
        all.extend(self.texts().into_iter().filter_map(|(key, text)| Some((key, text.take()?))));
        all.extend(self.flags().into_iter().filter(|it| *it.1).map(|(key, _)| (key, "true".to_owned())));
        all.extend(self.lists().into_iter().filter(|it| !it.1.is_empty()).map(|it| (it.0, it.1.join(separator(it.0)))));
        all.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    fn texts(&mut self) -> [(&'static str, &mut Option<String>); 10] {
        [
            ("module", &mut self.module),
            ("plugin", &mut self.plugin),
            ("class", &mut self.class),
            ("method", &mut self.method),
            ("parameters", &mut self.parameters),
            ("declaredBy", &mut self.declared_by),
            ("id", &mut self.unique_id),
            ("reportedClass", &mut self.reported_class),
            ("member", &mut self.member),
            ("scenario", &mut self.scenario),
        ]
    }

    fn lists(&mut self) -> [(&'static str, &mut Vec<String>); 8] {
        [
            ("within", &mut self.within),
            ("superclasses", &mut self.superclasses),
            ("suites", &mut self.suites),
            ("repeatingSuites", &mut self.repeating_suites),
            ("setups", &mut self.setups),
            ("groups", &mut self.groups),
            ("needsGroups", &mut self.needs_groups),
            ("needsMethods", &mut self.needs_methods),
        ]
    }

    fn flags(&mut self) -> [(&'static str, &mut bool); 4] {
        [
            ("onlyByClass", &mut self.is_only_by_class),
            ("suffixed", &mut self.is_suffixed),
            ("unfiltered", &mut self.is_unfiltered),
            ("suitesInherited", &mut self.has_inherited_suites),
        ]
    }
}

fn separator(list: &str) -> &'static str {
    if list == "within" { " " } else { "\n" }
}
