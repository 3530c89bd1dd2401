/// A value for each pair of items: the upper triangle, row by row, as SciPy and kodama lay it out.
#[derive(Clone, Debug)]
pub struct PairDistances {
    items: usize,
    values: Vec<f64>,
}

impl PairDistances {
    pub(crate) fn zeros(items: usize) -> Self {
        Self { items, values: vec![0.0; items * items.saturating_sub(1) / 2] }
    }

    pub(crate) fn items(&self) -> usize {
        self.items
    }

    pub fn between(&self, a: usize, b: usize) -> f64 {
        let (a, b) = (a.min(b), a.max(b));
        if a == b { 0.0 } else { self.values[a * (2 * self.items - a - 3) / 2 + b - 1] }
    }

    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// Row `a` holds the pairs of `a` with `a + 1` and up.
    pub(crate) fn rows_mut(&mut self) -> Vec<&mut [f64]> {
        let mut rest = &mut self.values[..];
        (0..self.items).rev().filter_map(|length| rest.split_off_mut(..length)).collect()
    }
}
