//! What speaks for a statement being the fault, and how much.
//!
//! A score is the weighted sum, and is read as a log of odds. `scripts/studies/defects4j/locate.py` fits the weights,
//! except those of changes, which its bugs cannot teach.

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
    FailingShare: "coverage", 3.0;
    /// Minus the log of one more than the passing tests that ran it.
    Rarity: "coverage", 0.7;
    OnlyFailing: "coverage", 0.0;
    MethodRarity: "coverage", 0.0;
    RarestInMethod: "coverage", 0.0;
    ClassRarity: "coverage", 0.0;
    /// How much rarer than itself the rarest branch is that it took.
    BranchRarity: "branches", 0.3;
    UseRarity: "def-use", 0.2;
    DefinitionRarity: "def-use", 0.1;
    OnlyFailingPair: "def-use", 0.1;
    NewFlow: "flows", 0.1;
    InSlice: "slice", 1.0;
    MethodInSlice: "slice", 0.0;
    CarriesValue: "slice", 0.0;
    Nearness: "distance", 1.0;
    LogSteps: "distance", 0.0;
    ValueNearness: "distance", 0.0;
    ExceptionNearness: "distance", 0.0;
    Threw: "exception", 1.0;
    OnStack: "exception", 0.5;
    StackNearness: "exception", 0.5;
    MethodStackNearness: "exception", 0.0;
    OmitsWrite: "omissions", 1.0;
    OmitsUse: "omissions", 0.5;
    OmitsThrow: "omissions", 0.0;
    OmitsReturn: "omissions", 0.0;
    RanSinceCheck: "order", 0.5;
    NewSinceCheck: "order", 0.5;
    InLastStep: "order", 0.0;
    Recency: "order", 0.0;
    RanOnce: "order", 0.0;
    HasPassed: "order", 0.0;
    CalledByTest: "shape", 0.0;
    CallDepth: "shape", 0.0;
    Decides: "shape", 0.0;
    ReturnsValue: "shape", 0.0;
    Throws: "shape", 0.0;
    Calls: "shape", 0.0;
    CallsLibrary: "shape", 0.0;
    WritesField: "shape", 0.0;
    WritesLocal: "shape", 0.0;
    Computes: "shape", 0.0;
    Constants: "shape", 0.0;
    Size: "shape", 0.0;
    Idle: "shape", -1.0;
    InConstructor: "shape", 0.0;
    FirstInMethod: "shape", 0.0;
    MethodSize: "shape", 0.0;
    MethodRunSize: "shape", 0.0;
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
