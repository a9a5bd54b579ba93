! Marks a program's phases for Laggard, as laggard.h does. Compile this file with the program: there
! is no library to link (only -ldl, before glibc 2.34). Without `laggard run` the calls do nothing.
module laggard
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: laggard_begin, laggard_end, laggard_step, laggard_load_balance

  abstract interface
    subroutine mark_region(name, length) bind(c)
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
    subroutine mark_step() bind(c)
    end subroutine
    function read_ratio() bind(c)
      import :: c_double
      real(c_double) :: read_ratio
    end function
  end interface

  interface
    function dlsym(handle, symbol) bind(c)
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: symbol(*)
      type(c_funptr) :: dlsym
    end function
  end interface

  type :: sampler_function
    type(c_funptr) :: address = c_null_funptr
    logical :: was_sought = .false.
  end type

contains

  logical function is_there(cache, symbol)
    type(sampler_function), intent(inout), volatile :: cache
    character(*), intent(in) :: symbol
    if (.not. cache%was_sought) then
      cache%address = dlsym(c_null_ptr, symbol)
      cache%was_sought = .true.
    end if
    is_there = c_associated(cache%address)
  end function

  !> Begins a region of this rank. Regions nest, and trailing blanks are no part of the name.
  subroutine laggard_begin(name)
    character(*), intent(in) :: name
    type(sampler_function), save :: cache
    procedure(mark_region), pointer :: mark
    if (is_there(cache, 'laggard_sampler_begin' // c_null_char)) then
      call c_f_procpointer(cache%address, mark)
      call mark(name, len_trim(name, c_size_t))
    end if
  end subroutine

  !> Ends the innermost region, which must have this name.
  subroutine laggard_end(name)
    character(*), intent(in) :: name
    type(sampler_function), save :: cache
    procedure(mark_region), pointer :: mark
    if (is_there(cache, 'laggard_sampler_end' // c_null_char)) then
      call c_f_procpointer(cache%address, mark)
      call mark(name, len_trim(name, c_size_t))
    end if
  end subroutine

  !> Begins a time step. It lasts until the next one, or the end of the region around it.
  subroutine laggard_step()
    type(sampler_function), save :: cache
    procedure(mark_step), pointer :: mark
    if (is_there(cache, 'laggard_sampler_step' // c_null_char)) then
      call c_f_procpointer(cache%address, mark)
      call mark()
    end if
  end subroutine

  !> The job's load balance over the last few seconds, up to 1; or -1 while it is not known. Ranks
  !> may get different answers at the same step, so let one of them decide for all.
  function laggard_load_balance() result(ratio)
    real(c_double) :: ratio
    type(sampler_function), save :: cache
    procedure(read_ratio), pointer :: ask
    ratio = -1
    if (is_there(cache, 'laggard_sampler_load_balance' // c_null_char)) then
      call c_f_procpointer(cache%address, ask)
      ratio = ask()
    end if
  end function

end module
