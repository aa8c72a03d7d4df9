//! OpenACC's profiling and error callbacks. With none registered, an event costs one load.

mod callbacks;
mod records;
mod tools;

use std::cell::Cell;

pub use self::callbacks::{Callback, register, unregister};
pub use self::tools::load_tools;
use crate::accelerator::{Accelerator, Cause};
use crate::device::Launch;
use crate::error::{Error, Variable};
use crate::program::Origin;

/// The values of `acc_event_t`. The end of each span has the number after its start.
#[derive(Clone, Copy)]
pub enum Event {
    None = 0,
    DeviceInitStart = 1,
    DeviceShutdownStart = 3,
    RuntimeShutdown = 5,
    Create = 6,
    Delete = 7,
    Alloc = 8,
    Free = 9,
    EnterDataStart = 10,
    ExitDataStart = 12,
    UpdateStart = 14,
    ComputeStart = 16,
    LaunchStart = 18,
    UploadStart = 20,
    DownloadStart = 22,
    WaitStart = 24,
    Error = 100,
}

/// The values of `acc_construct_t`. Generated code does not say which compute construct it came from.
#[derive(Clone, Copy)]
pub enum Construct {
    Parallel = 0,
    Data = 3,
    EnterData = 4,
    ExitData = 5,
    HostData = 6,
    Init = 9,
    Shutdown = 10,
    Update = 12,
    Wait = 14,
    RuntimeApi = 15,
}

#[derive(Clone, Copy)]
pub enum Detail<'a> {
    Other { implicit: bool },
    Data { variable: Variable, device: usize, implicit: bool },
    Launch(&'a Launch),
    Error { error: &'a Error, message: &'a str },
}

impl Detail<'_> {
    pub const EXPLICIT: Self = Self::Other { implicit: false };
    pub const IMPLICIT: Self = Self::Other { implicit: true };
}

thread_local! {
    static IN_DATA_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

#[inline]
pub fn has_listeners() -> bool {
    callbacks::any()
}

/// Data events come while the device is locked, so their callbacks must not lock it.
#[inline]
pub fn in_data_callback() -> bool {
    callbacks::any() && IN_DATA_CALLBACK.get()
}

#[inline]
pub fn emit(event: Event, accelerator: &Accelerator, cause: &Cause, detail: Detail) {
    Span::start(event, accelerator, cause, detail);
}

/// Runs `body` between a start event and its end.
#[inline]
pub fn span<T>(start: Event, accelerator: &Accelerator, cause: &Cause, detail: Detail, body: impl FnOnce() -> T) -> T {
    let span = Span::start(start, accelerator, cause, detail);
    let value = body();
    span.end(accelerator, cause, detail);
    value
}

/// Tells the error callbacks why the program is about to stop.
pub fn error(origin: Option<Origin>, error: &Error, message: &str) {
    let cause = Cause::synchronous(origin.unwrap_or(Origin::Call("")), Construct::RuntimeApi);
    call(Event::Error as i32, None, &cause, Detail::Error { error, message }, 0);
}

/// A start event whose end is to come.
pub struct Span {
    start: Event,
    /// What the start's callbacks left for the end's.
    tool_info: usize,
}

impl Span {
    #[inline]
    pub fn start(start: Event, accelerator: &Accelerator, cause: &Cause, detail: Detail) -> Self {
        let wanted = callbacks::any() && !matches!(start, Event::None);
        Self { start, tool_info: if wanted { call(start as i32, Some(accelerator), cause, detail, 0) } else { 0 } }
    }

    #[inline]
    pub fn end(self, accelerator: &Accelerator, cause: &Cause, detail: Detail) {
        if callbacks::any() && !matches!(self.start, Event::None) {
            call(self.start as i32 + 1, Some(accelerator), cause, detail, self.tool_info);
        }
    }
}

/// Gives the `tool_info` that the callbacks leave.
#[cold]
fn call(event: i32, accelerator: Option<&Accelerator>, cause: &Cause, detail: Detail, tool_info: usize) -> usize {
    let is_span_end = matches!(event, 2 | 4)
        || ((Event::EnterDataStart as i32..Event::Error as i32).contains(&event) && event % 2 == 1);
    let outer = IN_DATA_CALLBACK.replace(IN_DATA_CALLBACK.get() || matches!(detail, Detail::Data { .. }));
    let listeners = callbacks::listeners(event, is_span_end);
    let tool_info = records::call_each(listeners, event, accelerator, cause, detail, tool_info);
    IN_DATA_CALLBACK.set(outer);
    tool_info
}
