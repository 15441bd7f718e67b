//! Springs, joints and gears.
