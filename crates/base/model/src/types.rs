//! The profile types, each described once. The store, the features, the techniques and the commands work from this.

use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! profile_types {
    ($($variant:ident: $name:literal, $ends:ident, $shape:ident, $detail:expr, $section:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum ProfileType {
            $($variant),*
        }

        impl ProfileType {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            pub const fn description(self) -> Description {
                use Detail::*;
                match self {
                    $(Self::$variant => Description {
                        name: $name,
                        ends: Ends::$ends,
                        shape: Shape::$shape,
                        detail: $detail,
                        section: $section,
                    }),*
                }
            }
        }
    };
}

// Stored files know a type by its place in this list and by its section. So a new one goes last, and takes the next
// section that is free: 17.
profile_types! {
    Mc:       "mc",       Methods,    Singles, Some(Calls),     3;
    Mcp:      "mcp",      Methods,    Pairs,   Some(Calls),     4;
    Bb:       "bb",       Blocks,     Singles, Some(Branches),  5;
    Bbe:      "bbe",      Blocks,     Pairs,   Some(Branches),  6;
    Dup:      "dup",      Statements, Pairs,   Some(Accesses),  7;
    Ifp:      "ifp",      Variables,  Sets,    Some(Flows),     8;
    Slicep:   "slicep",   Statements, Sets,    Some(Flows),     9;
    Imported: "imported", Texts,      Named,   None,            10;
    Values:   "values",   Methods,    Values,  Some(Calls),     13;
    Chain:    "chain",    Statements, Chains,  Some(Receivers), 15;
    Context:  "context",  Statements, Groups,  Some(Receivers), 16;
}

pub struct Description {
    pub name: &'static str,
    pub ends: Ends,
    pub shape: Shape,
    /// What the probes must report for it. `None` if it does not come from a JVM.
    pub detail: Option<Detail>,
    /// The tag of its table in a test's file.
    pub section: usize,
}

/// What a type's `from` and `to` are: entries of one list of a profile's [`Names`](crate::Names), or plain text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ends {
    Methods,
    Blocks,
    Statements,
    Variables,
    Texts,
}

/// Which kind of [`Table`](crate::Table) a type has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Singles,
    Pairs,
    Sets,
    Named,
    Values,
    /// Lists whose order matters.
    Chains,
    /// Lists that stand for sets, each in rising order.
    Groups,
}

/// How much the probes report. Each level adds to the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Detail {
    /// Entries and exits.
    Calls,
    /// Paths.
    Branches,
    /// The objects and indexes of heap accesses, and the order between threads.
    Accesses,
    /// The receivers that tell a direct call from a callback, and whether what is thrown is null.
    Receivers,
    /// The objects that calls take.
    Flows,
}

impl Detail {
    /// Logs and instrumented classes know a level by its place here, so a new one goes last.
    const STORED: [Self; 5] = [Self::Calls, Self::Branches, Self::Accesses, Self::Flows, Self::Receivers];
}

impl From<Detail> for u8 {
    fn from(detail: Detail) -> Self {
        (0..).zip(Detail::STORED).find(|&(_, stored)| stored == detail).expect("every level is stored").0
    }
}

impl TryFrom<u8> for Detail {
    type Error = &'static str;

    fn try_from(place: u8) -> Result<Self, Self::Error> {
        Self::STORED.get(usize::from(place)).copied().ok_or("an unknown level of detail")
    }
}

impl ProfileType {
    pub fn name(self) -> &'static str {
        self.description().name
    }

    pub fn ends(self) -> Ends {
        self.description().ends
    }

    pub fn shape(self) -> Shape {
        self.description().shape
    }
}

impl fmt::Display for ProfileType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}
