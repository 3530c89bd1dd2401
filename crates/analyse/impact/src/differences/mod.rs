//! What differs between a recorded JVM's world and the present one, and how far each difference reaches.

pub mod changes;
pub mod comparison;
pub mod edit;
pub mod effects;
pub mod inputs;
pub mod layers;
pub mod membership;
pub mod reach;
pub mod surroundings;
