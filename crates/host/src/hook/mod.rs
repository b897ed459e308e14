//! The hook protocol: an [`Event`] comes in, and at most one [`Reply`] goes out.

mod event;
mod output;
mod register;
mod reply;
pub mod status;

pub use self::{
    event::{Event, EventName, FileRead, Shrunk, SkillCall, is_event},
    register::registration,
    reply::{FollowUp, MAX_CONTEXT, Reply, fit_to_reply},
};
