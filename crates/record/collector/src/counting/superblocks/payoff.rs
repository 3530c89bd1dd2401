//! How well a superblock pays, and when to look for a better one.
//!
//! A superblock is one run that happened to be recorded, perhaps one that left its loop at once. So now and then another
//! is recorded and given a trial, and the one that takes more words at an attempt stays.

/// An attempt costs as much as replaying this many words by single transitions.
const WORDS_FOR_AN_ATTEMPT: i32 = 6;
const FIRST_SCORE: i32 = 256;
const HIGHEST_SCORE: i32 = 4096;

#[derive(Clone, Copy, Default)]
pub struct Payoff {
    /// The words that it has saved of late, less what its attempts have cost.
    score: i32,
    /// Since the last review.
    attempts: u32,
    words: u64,
    attempts_between_reviews: u32,
    pub has_paid_off: bool,
}

impl Payoff {
    pub fn new(attempts_between_reviews: u32) -> Self {
        Self { score: FIRST_SCORE, attempts_between_reviews, ..Self::default() }
    }

    /// An attempt took this many words.
    #[inline(always)]
    pub fn note(&mut self, words: u16) {
        self.score = HIGHEST_SCORE.min(self.score + i32::from(words) - WORDS_FOR_AN_ATTEMPT);
        self.has_paid_off |= self.score == HIGHEST_SCORE;
        self.attempts += 1;
        self.words += u64::from(words);
    }

    #[inline(always)]
    pub fn is_failing(&self) -> bool {
        self.score < 0
    }

    #[inline(always)]
    pub fn is_due_for_review(&self) -> bool {
        self.is_failing() || self.attempts >= self.attempts_between_reviews
    }

    pub fn beats(&self, other: &Self) -> bool {
        !self.is_failing() && self.words * u64::from(other.attempts) > other.words * u64::from(self.attempts)
    }

    /// Reviews grow rarer, so that they cost little in all.
    pub fn after_review(self) -> Self {
        let attempts_between_reviews =
            self.attempts_between_reviews.saturating_add(self.attempts_between_reviews / 4 + 1);
        Self { attempts: 0, words: 0, attempts_between_reviews, ..self }
    }
}
