//! What speaks for a statement being the fault, and how much.
//!
//! A score is the weighted sum, and is read as a log of odds. `scripts/studies/defects4j/locate.py` fits the weights.
//! Those of changes, which its bugs cannot teach, stay at its prior.

macro_rules! signals {
    ($($(#[doc = $doc:literal])* $name:ident: $family:literal, $weight:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Signal {
            $($(#[doc = $doc])* $name),*
        }

        /// Each with its family and its weight.
        pub const SIGNALS: [(Signal, &str, f32); [$($family),*].len()] = [$((Signal::$name, $family, $weight)),*];
    };
}

signals! {
    /// The log of the share of the failing tests that ran it.
    FailingShare: "coverage", 3.28;
    /// Minus the log of one more than the passing tests that ran it.
    Rarity: "coverage", 0.83;
    OnlyFailing: "coverage", 0.38;
    MethodRarity: "coverage", -0.2;
    RarestInMethod: "coverage", 0.2;
    ClassRarity: "coverage", 0.08;
    /// How much rarer than itself the rarest branch is that it took.
    BranchRarity: "branches", 0.59;
    UseRarity: "def-use", 0.23;
    DefinitionRarity: "def-use", 0.38;
    OnlyFailingPair: "def-use", 0.32;
    NewFlow: "flows", 0.14;
    InSlice: "slice", 1.01;
    MethodInSlice: "slice", 0.13;
    CarriesValue: "slice", 0.0;
    Nearness: "distance", 0.94;
    LogSteps: "distance", 0.19;
    ValueNearness: "distance", -0.16;
    ExceptionNearness: "distance", -0.08;
    Threw: "exception", 0.62;
    OnStack: "exception", 0.37;
    StackNearness: "exception", 0.34;
    MethodStackNearness: "exception", 0.1;
    OmitsWrite: "omissions", 1.07;
    OmitsUse: "omissions", 0.41;
    OmitsThrow: "omissions", -0.02;
    OmitsReturn: "omissions", -0.06;
    /// It is in the relevant slice, and not in the dynamic one.
    OnlyRelevant: "omissions", 0.5;
    RanSinceCheck: "order", 0.63;
    NewSinceCheck: "order", 0.25;
    InLastStep: "order", 0.11;
    Recency: "order", 0.35;
    RanOnce: "order", 0.08;
    HasPassed: "order", -0.13;
    CalledByTest: "shape", 0.08;
    CallDepth: "shape", -0.13;
    Decides: "shape", -0.18;
    ReturnsValue: "shape", 0.0;
    Throws: "shape", -0.54;
    Calls: "shape", 0.27;
    CallsLibrary: "shape", 0.1;
    WritesField: "shape", 0.05;
    WritesLocal: "shape", 0.03;
    Computes: "shape", -0.27;
    Constants: "shape", 0.23;
    Size: "shape", 0.2;
    Idle: "shape", -1.04;
    InConstructor: "shape", -0.05;
    FirstInMethod: "shape", -0.01;
    MethodSize: "shape", 0.07;
    MethodRunSize: "shape", 0.09;
    ChangedMethod: "changes", 4.0;
    ChangedLine: "changes", 2.0;
}

#[derive(Clone, Copy)]
pub struct Signals(pub [f32; SIGNALS.len()]);

impl Signals {
    pub const NONE: Self = Self([0.0; SIGNALS.len()]);

    pub fn set(&mut self, signal: Signal, value: impl Into<f32>) {
        self.0[signal as usize] = value.into();
    }

    pub fn get(&self, signal: Signal) -> f32 {
        self.0[signal as usize]
    }

    pub fn has(&self, signal: Signal) -> bool {
        self.get(signal) > 0.0
    }

    pub fn score_of(&self, families: &[&str]) -> f64 {
        let chosen = self.0.iter().zip(SIGNALS).filter(|(_, (_, family, _))| families.contains(family));
        chosen.map(|(value, (.., weight))| f64::from(value * weight)).sum()
    }

    pub fn score(&self) -> f64 {
        self.0.iter().zip(SIGNALS).map(|(value, (.., weight))| f64::from(value * weight)).sum()
    }
}

/// Scores as shares of 1.
pub fn likelihoods(scores: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let best = scores.clone().fold(f64::MIN, f64::max);
    let sum: f64 = scores.clone().map(|score| (score - best).exp()).sum();
    scores.map(|score| (score - best).exp() / sum).collect()
}
