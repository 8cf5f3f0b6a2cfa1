//! A program's own `malloc` takes precedence over glibc's, which stays reachable as `__libc_malloc`.
//!
//! Safety: each function passes its arguments unchanged to glibc's function of the same contract,
//! so every block is glibc's and its `free` needs no replacement.

use std::ffi::{c_int, c_void};

const ENOMEM: c_int = 12;

unsafe extern "C" {
    fn __libc_malloc(size: usize) -> *mut c_void;
    fn __libc_calloc(count: usize, size: usize) -> *mut c_void;
    fn __libc_realloc(block: *mut c_void, size: usize) -> *mut c_void;
    fn __libc_memalign(align: usize, size: usize) -> *mut c_void;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
    crate::count();
    unsafe { __libc_malloc(size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    crate::count();
    unsafe { __libc_calloc(count, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
    crate::count();
    unsafe { __libc_realloc(block, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aligned_alloc(align: usize, size: usize) -> *mut c_void {
    crate::count();
    unsafe { __libc_memalign(align, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(out: *mut *mut c_void, align: usize, size: usize) -> c_int {
    let block = unsafe { aligned_alloc(align, size) };
    if block.is_null() {
        return ENOMEM;
    }
    unsafe { out.write(block) };
    0
}

#[cfg(test)]
mod tests {
    unsafe extern "C" {
        fn strdup(text: *const std::ffi::c_char) -> *mut std::ffi::c_void;
        fn free(block: *mut std::ffi::c_void);
    }

    #[test]
    fn counts_an_allocation_made_inside_c() {
        let copy = || unsafe { free(std::hint::black_box(strdup(c"klamm".as_ptr()))) };
        assert_eq!(crate::on_this_thread(copy).1, 1);
    }
}
