//! Follows the edges of deletions to a fixed point. It knows no kind and no tool.
//!
//! A `pass` spreads requests along the edges that delete. An outcome only ever grows, so cycles end. What then hangs or
//! races is among the `obstacles` of the next pass. Those only grow too, so the passes end; most questions take one.

mod obstacles;
mod pass;
mod reached;
#[cfg(test)]
mod tests;

use std::rc::Rc;

pub use self::reached::{InitialEffect, Outcomes, Reached};
use self::{obstacles::Obstacles, pass::Pass};
use crate::{
    model::ObjectId,
    tools::consequences::{Consequences, Request},
};

/// `edges` gives what follows directly from deleting one object in one way.
pub fn solve(initial_effects: &[InitialEffect], edges: &dyn Fn(&ObjectId, Request) -> Rc<Consequences>) -> Outcomes {
    let mut obstacles = Obstacles::default();
    loop {
        let (outcomes, trace) = Pass::run(initial_effects, edges, &obstacles);
        if !obstacles.learn(&outcomes, &trace) {
            return outcomes;
        }
    }
}
