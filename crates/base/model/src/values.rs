//! The rows of `values`: which classes of values each place in a method has seen.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SeenValue {
    pub method: u32,
    pub site: ValueSite,
    pub class: ValueClass,
}

/// The offset of an instruction, or else a parameter. No method with code at the highest offsets has room for probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueSite(pub u16);

impl ValueSite {
    /// Counted from 0, without the receiver.
    pub fn parameter(index: u8) -> Self {
        Self(u16::MAX - u16::from(index))
    }

    /// `None` for a parameter.
    pub fn offset(self) -> Option<u16> {
        (self < Self::parameter(u8::MAX)).then_some(self.0)
    }
}

impl fmt::Display for ValueSite {
    /// The suffix that follows a method's name.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.offset() {
            Some(offset) => write!(formatter, "@{offset}"),
            None => write!(formatter, ":parameter{}", u16::MAX - self.0 + 1),
        }
    }
}

/// A family's number times [`Self::PER_FAMILY`], plus a place in that family. Stored, so neither may ever change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueClass(pub u8);

/// In the order of the families and bits of `DifaValueClasses.java`.
#[rustfmt::skip]
const FAMILIES: [&[&str]; 8] = [
    &["minimum", "negative", "minus-one", "zero", "one", "two", "small", "medium", "large", "beyond-int", "maximum"],
    &["nul", "control", "line-break", "space", "digit", "upper-case", "lower-case", "punctuation", "latin-1",
      "beyond-latin-1", "surrogate", "last-char"],
    &["nan", "infinite", "real-zero", "negative-zero", "negative-real", "below-one", "whole", "fractional", "huge"],
    &["empty-text", "one-char", "short-text", "long-text", "padded", "has-control", "has-digit", "has-upper-case",
      "has-lower-case", "has-punctuation", "has-non-ascii", "has-surrogate"],
    &["below", "just-below", "at", "just-above", "above", "left-negative", "left-zero", "left-beyond-ascii",
      "unordered"],
    &["less", "same", "greater", "left-negative", "left-zero", "left-beyond-ascii"],
    &["null", "object", "false", "true", "empty", "one-element", "several-elements"],
    &["1-visit", "2-visits", "3-visits", "4-visits", "5-to-8-visits", "9-to-16-visits", "17-to-256-visits",
      "more-visits"],
];

impl ValueClass {
    pub const PER_FAMILY: u8 = 12;

    /// `None` for a number that stands for no class.
    pub fn name(self) -> Option<&'static str> {
        FAMILIES.get(usize::from(self.0 / Self::PER_FAMILY))?.get(usize::from(self.0 % Self::PER_FAMILY)).copied()
    }
}
