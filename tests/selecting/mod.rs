//! Choosing tests, and comparing the techniques.

mod affected;
mod blank_tests;
mod filtering;
mod mutants;
mod precedence;
mod signatures;
