//! The `stiction` command, run as a user runs it.

mod bad_input;
mod fixture;
mod flow;
mod guide;
mod interrupts;
mod links_and_heat;
mod logging;
mod machines;
mod models;
mod output;
mod plot;
mod resume;
mod saved_files;
mod scenarios;
mod scene_keys;
mod settings;
mod sound;
mod stress;
mod sweep;
mod timeline;
mod trace_input;
mod why;
