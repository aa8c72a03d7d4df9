//! Who listens to which event. Callbacks may change that while they run.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Event, tools};
use crate::lock;

pub type Callback = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_void);

// The values of `acc_register_t`.
const REGISTER: i32 = 0;
pub const TOGGLE: i32 = 1;
const TOGGLE_PER_THREAD: i32 = 2;

struct Listener {
    /// It rises with each new listener.
    serial: u64,
    event: i32,
    callback: Callback,
    registrations: usize,
    enabled: bool,
}

struct Registry {
    listeners: Vec<Listener>,
    serials: u64,
    /// `Event::None` stands for all.
    disabled_events: BTreeSet<i32>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { listeners: Vec::new(), serials: 0, disabled_events: BTreeSet::new() });
static ANY: AtomicBool = AtomicBool::new(false);

thread_local! {
    static THREAD_ENABLED: Cell<bool> = const { Cell::new(true) };
}

/// Whether a callback was ever registered.
#[inline]
pub fn any() -> bool {
    ANY.load(Ordering::Relaxed)
}

pub extern "C" fn register(event: i32, callback: Option<Callback>, how: i32) {
    if !ANY.swap(true, Ordering::Relaxed) {
        tools::announce_exit();
    }
    change(event, callback, how, true);
}

pub extern "C" fn unregister(event: i32, callback: Option<Callback>, how: i32) {
    change(event, callback, how, false);
}

fn change(event: i32, callback: Option<Callback>, how: i32, on: bool) {
    let registry = &mut *lock(&REGISTRY);
    let is_named = |listener: &&mut Listener| {
        listener.event == event && Some(listener.callback as usize) == callback.map(|named| named as usize)
    };
    match (how, callback, registry.listeners.iter_mut().find(is_named)) {
        (TOGGLE_PER_THREAD, None, _) => THREAD_ENABLED.set(on),
        (TOGGLE, None, _) if on => _ = registry.disabled_events.remove(&event),
        (TOGGLE, None, _) => _ = registry.disabled_events.insert(event),
        (TOGGLE, _, Some(listener)) => listener.enabled = on,
        (REGISTER, _, Some(listener)) if on => listener.registrations += 1,
        (REGISTER, _, Some(listener)) => listener.registrations -= 1,
        (REGISTER, Some(callback), None) if on => {
            registry.serials += 1;
            registry.listeners.push(Listener {
                serial: registry.serials,
                event,
                callback,
                registrations: 1,
                enabled: true,
            });
        }
        _ => {}
    }
    registry.listeners.retain(|listener| listener.registrations > 0);
}

/// The callbacks for an event, oldest first unless `backwards`. Each is looked up after the one before it has run.
pub fn listeners(event: i32, backwards: bool) -> impl Iterator<Item = Callback> {
    let mut position = if backwards { u64::MAX } else { 0 };
    std::iter::from_fn(move || {
        let registry = lock(&REGISTRY);
        if !THREAD_ENABLED.get()
            || [event, Event::None as i32].iter().any(|event| registry.disabled_events.contains(event))
        {
            return None;
        }
        let mut active = registry.listeners.iter().filter(|listener| listener.event == event && listener.enabled);
        let next = if backwards {
            active.rfind(|listener| listener.serial < position)
        } else {
            active.find(|listener| listener.serial > position)
        }?;
        position = next.serial;
        Some(next.callback)
    })
}
