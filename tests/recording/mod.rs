//! Recording a program's tests, with `run`, the agent or event logs.

mod durability;
mod formats;
mod lists;
mod logs;
mod offline;
mod running;
mod secrets;
mod stopping;
