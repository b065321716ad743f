//! The page of a finished run, and the comparison of two.

pub(crate) mod compare;
mod figures;
pub(crate) mod flow_charts;
mod run_page;
pub(crate) mod stored;
