//! Recording a program's tests, with `run`, the agent or event logs.

mod durability;
mod lists;
mod offline;
mod running;
mod secrets;
mod stopping;
