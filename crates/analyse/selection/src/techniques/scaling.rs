//! Classical multidimensional scaling, to two dimensions.
//!
//! The axes are the two leading eigenvectors of the doubly centred squared distances. Power iteration finds them in
//! n² steps a round, where a full decomposition takes n³.

use crate::techniques::{PairDistances, generator};
use rand::Rng;

const MAX_ROUNDS: usize = 100;
/// Of the change in the unit eigenvectors: far below a pixel.
const TOLERANCE: f64 = 1e-5;
/// A second axis this much shorter than the first is rounding error.
const NEGLIGIBLE: f64 = 1e-9;

/// A point for each item, such that distances in the plane are as near as can be to the given ones.
pub fn positions(distances: &PairDistances) -> Vec<[f64; 2]> {
    let mut random = generator(0, 0);
    let mut axes: Vec<[f64; 2]> = (0..distances.items()).map(|_| random.random()).collect();
    let mut eigenvalues = [0.0; 2];
    for _ in 0..MAX_ROUNDS {
        let mut next = multiply(distances, axes.clone());
        eigenvalues = orthonormalise(&mut next);
        let change: f64 = axes.iter().zip(&next).map(|(a, b)| (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sum();
        axes = next;
        if change.sqrt() < TOLERANCE {
            break;
        }
    }
    axes.iter().map(|point| [0, 1].map(|axis| point[axis] * eigenvalues[axis].sqrt())).collect()
}

/// A map of a few items, on which any other is placed by its distances to them: landmark scaling.
pub struct LandmarkMap {
    /// By landmark: its point, divided on each axis by the sum of all points' squares.
    pulls: Vec<[f64; 2]>,
    /// By landmark: the mean of its squared distances to all landmarks.
    mean_squares: Vec<f64>,
}

impl LandmarkMap {
    pub fn new(distances: &PairDistances) -> Self {
        let (points, all) = (positions(distances), 0..distances.items());
        let squares = [0, 1].map(|axis| points.iter().map(|point| point[axis].powi(2)).sum::<f64>());
        let pull = |point: &[f64; 2]| [0, 1].map(|at| if squares[at] > 0.0 { point[at] / squares[at] } else { 0.0 });
        let mean_square = |a| all.clone().map(|b| distances.between(a, b).powi(2)).sum::<f64>() / all.len() as f64;
        Self { pulls: points.iter().map(pull).collect(), mean_squares: all.clone().map(mean_square).collect() }
    }

    /// `distances` is by landmark.
    pub fn place(&self, distances: &[f64]) -> [f64; 2] {
        let nearness = || distances.iter().zip(&self.mean_squares).map(|(distance, mean)| mean - distance.powi(2));
        [0, 1].map(|axis| nearness().zip(&self.pulls).map(|(nearness, pull)| nearness * pull[axis] / 2.0).sum())
    }
}

/// By -J·D²·J / 2, where J centres.
fn multiply(distances: &PairDistances, mut vectors: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    centre(&mut vectors);
    let mut products = vec![[0.0; 2]; vectors.len()];
    for a in 0..vectors.len() {
        for b in a + 1..vectors.len() {
            let weight = -0.5 * distances.between(a, b).powi(2);
            products[a] = [0, 1].map(|axis| products[a][axis] + weight * vectors[b][axis]);
            products[b] = [0, 1].map(|axis| products[b][axis] + weight * vectors[a][axis]);
        }
    }
    centre(&mut products);
    products
}

fn centre(vectors: &mut [[f64; 2]]) {
    let means = [0, 1].map(|axis| vectors.iter().map(|it| it[axis]).sum::<f64>() / vectors.len() as f64);
    vectors.iter_mut().for_each(|it| *it = [it[0] - means[0], it[1] - means[1]]);
}

/// Returns the lengths that it divided by.
fn orthonormalise(vectors: &mut [[f64; 2]]) -> [f64; 2] {
    let normalise = |vectors: &mut [[f64; 2]], axis: usize, least: f64| {
        let length = vectors.iter().map(|it| it[axis].powi(2)).sum::<f64>().sqrt();
        vectors.iter_mut().for_each(|it| it[axis] = if length > least { it[axis] / length } else { 0.0 });
        length
    };
    let first = normalise(vectors, 0, 0.0);
    let overlap: f64 = vectors.iter().map(|it| it[0] * it[1]).sum();
    vectors.iter_mut().for_each(|it| it[1] -= overlap * it[0]);
    [first, normalise(vectors, 1, first * NEGLIGIBLE)]
}
