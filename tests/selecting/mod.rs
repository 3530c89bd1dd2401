//! Choosing tests, and comparing the techniques.

mod affected;
mod filtering;
mod signatures;
