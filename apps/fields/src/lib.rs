//! A solver's results as files: volumes for ParaView, meshes, pictures, and tables. Each appears whole or not at all.

mod animation;
mod canvas;
mod mesh;
mod scene;
mod slice;
mod table;
mod ticks;
pub mod vtk;

pub use animation::animate;
pub use maquette_grid::Error;
pub use mesh::Mesh;
pub use scene::Scene;
pub use slice::{Colours, Slice};
pub use table::Table;
