//! Points, hulls, compounds, meshes and height fields.

mod points;
