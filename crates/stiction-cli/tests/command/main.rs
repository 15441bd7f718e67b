//! The `stiction` command, run as a user runs it.

mod bad_input;
mod fixture;
mod logging;
mod output;
mod saved_files;
mod scenarios;
mod settings;
mod stress;
mod why;
