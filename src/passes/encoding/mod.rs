//! Passes that say the same in fewer bytes of dex: by tables, shared ids and order.

pub mod array_literals;
pub mod layout;
pub mod overload_fields;
pub mod rebind_references;
pub mod share_prototypes;
pub mod string_switches;
pub mod switch_tables;
mod yields;
