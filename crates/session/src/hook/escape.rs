//! A hook's way out where Rust would abort: on a panic, and when memory runs out.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use octet_common::Home;

/// The home that the binary was given, if it runs as a hook.
static HOOK: OnceLock<Option<Home>> = OnceLock::new();

pub(super) fn prepare(home: Option<Home>) {
    HOOK.get_or_init(|| home);
    std::panic::set_hook(Box::new(|panic| leave(&panic.to_string())));
}

fn leave(reason: &str) -> ! {
    // Writing the reason takes memory too, and may lead here again.
    static IS_LEAVING: AtomicBool = AtomicBool::new(false);
    if !IS_LEAVING.swap(true, Ordering::Relaxed)
        && let Some(Some(home)) = HOOK.get()
    {
        crate::error_log::note(home, reason);
    }
    std::process::exit(0)
}

/// The system's allocator. Stable Rust has no other way to hear that it has failed.
pub struct Allocator;

fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() && HOOK.get().is_some() {
        leave("ran out of memory");
    }
    block
}

// SAFETY: each call goes to the system's allocator as it came, and `checked` does not unwind.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
