//! Seeded checks of the manifolds against the exact geometry.
