//! What a test can reach, as far as it has a name that a reader knows.

/// Numbers of the parts of a [`Reach`](crate::explanation::Reach).
pub type Parts = roaring::RoaringBitmap;

/// A method of the program. An imported feature stands here too, as a method without a file.
pub struct Method {
    /// Such as `Cart.add`.
    pub name: String,
    /// Such as `Cart.add(int)`.
    pub signature: String,
    pub file: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Part {
    pub site: Site,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Site {
    pub method: u32,
    /// `None` is the method's entry.
    pub line: Option<u16>,
}

/// From the coarsest to the finest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Method,
    Line,
    /// `condition` counts from 1 where the line has several, and `way` tells apart targets on one line.
    Branch {
        condition: Option<u16>,
        way: u16,
        to: u16,
    },
    /// The site read what was written here.
    Pair {
        written: Site,
    },
}

impl Kind {
    /// Lower is coarser.
    pub fn grain(self) -> usize {
        match self {
            Self::Method => 0,
            Self::Line => 1,
            Self::Branch { .. } => 2,
            Self::Pair { .. } => 3,
        }
    }
}
