//! Positions in tables, as the 32-bit numbers by which the collector refers to everything. They are checked here, where
//! they are made, so that using one costs nothing.

pub trait Ids<T> {
    /// The length, which is the id that the next item gets.
    fn next_id(&self) -> u32;

    /// Adds an item, and returns its id.
    fn push_with_id(&mut self, item: T) -> u32;
}

impl<T> Ids<T> for Vec<T> {
    #[inline]
    fn next_id(&self) -> u32 {
        self.len().try_into().expect("a table has fewer than 2^32 items")
    }

    #[inline]
    fn push_with_id(&mut self, item: T) -> u32 {
        let id = self.next_id();
        self.push(item);
        id
    }
}
