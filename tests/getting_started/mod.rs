//! The first commands that a new user types.

mod basics;
mod example;
mod tutorial;
