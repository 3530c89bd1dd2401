//! Recording a program's tests, with `run`, the agent or event logs.

mod durability;
mod offline;
mod running;
mod secrets;
mod stopping;
