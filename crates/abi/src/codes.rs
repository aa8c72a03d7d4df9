use crate::declare::c_enums;

c_enums! {
    /// What a directive does with its items.
    enum DataOperation {
        /// Opens a structured data region on the calling thread, which remembers the items.
        Begin = 0,
        /// Closes the innermost open region that `Begin` opened with the same site. It has no items.
        End = 1,
        Enter = 2,
        Exit = 3,
        Update = 4,
        /// `host_data`: only finds device addresses.
        UseDevice = 5,
    }

    /// What a clause does with one item.
    enum Action {
        Copy = 0,
        CopyIn = 1,
        CopyOut = 2,
        Create = 3,
        Present = 4,
        NoCreate = 5,
        /// The base is a device address already.
        DevicePointer = 6,
        Attach = 7,
        Detach = 8,
        Delete = 9,
        UpdateHost = 10,
        UpdateDevice = 11,
        /// A copy of the host's values for one compute construct, outside the present table on every device.
        FirstPrivate = 12,
        /// A pointer with no known extent. Its base is looked up among the bases and ranges of present data, and
        /// then among device addresses. Null stays null, and anything else stops the program.
        Lookup = 13,
    }

    /// Bits of `Item::flags`.
    enum ItemFlag {
        /// No clause named the item. Its section is all that the code might touch, so if part of that is present,
        /// or data was mapped through the same base, that is used and nothing moves.
        Implicit = 1,
        Finalize = 2,
        IfPresent = 4,
        Zero = 8,
        /// One thread reads and writes the item once, at the end of a kernel. If it is not present, memory that
        /// both sides can reach may stand in for a device copy.
        ReductionResult = 16,
        /// The item is copied even if it stays present.
        Always = 256,
        /// On `exit data`: the references of data regions count as those of `enter data` do.
        OneCount = 512,
    }

    /// Bits of `Module::targets`.
    enum Target {
        Gpu = 1,
        Multicore = 2,
        Host = 4,
        Emu = 8,
    }

    /// The directives that manage devices.
    enum Control {
        Init = 0,
        Shutdown = 1,
        SetDevice = 2,
        SetDefaultQueue = 3,
        /// The device with this OpenMP number is the calling thread's, until `ReturnDevice`.
        BorrowDevice = 4,
        ReturnDevice = 5,
        /// From now on kernels use the host's memory in place, and data directives do nothing.
        ShareMemory = 6,
    }

    /// Bits of `Module::flags`: what the user asked for when building it.
    enum ModuleFlag {
        /// Warn of device copies that the host has changed.
        Check = 1,
        /// Print the profile at exit.
        Time = 2,
    }

    /// Where a program's dynamic allocations go, in place of the C library's heap.
    enum Heap {
        Managed = 0,
        Pinned = 1,
    }

    /// What an item's elements are, for comparing two results. A complex number counts as its parts.
    enum Element {
        Integer = 0,
        Float = 1,
        Double = 2,
        /// A record or a pointer.
        Mixed = 3,
    }

    /// What an emulated thread is about to do with memory.
    enum Touch {
        Read = 0,
        Write = 1,
        AtomicRead = 2,
        AtomicUpdate = 3,
    }

    /// What an emulated kernel needs.
    enum KernelFlag {
        /// It has barriers or shuffles, so its threads must run as fibers.
        Synchronizes = 1,
    }
}
