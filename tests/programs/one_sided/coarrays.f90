! Coarray Fortran's waits, of known answer. known.h describes the command line and the output.
module scenarios
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: event_type, lock_type
  implicit none

  interface
    integer(c_int) function prepare_steps(seconds, sleeps) bind(c)
      import :: c_double, c_int
      real(c_double), value :: seconds
      integer(c_int), value :: sleeps
    end function
    subroutine common_work() bind(c)
    end subroutine
    subroutine extra_work() bind(c)
    end subroutine
    subroutine start_waiting() bind(c)
    end subroutine
    subroutine stop_waiting() bind(c)
    end subroutine
    real(c_double) function now() bind(c)
      import :: c_double
    end function
    subroutine stop_waiting_at(time) bind(c)
      import :: c_double
      real(c_double), value :: time
    end subroutine
    subroutine print_waiting(scenario, rank) bind(c)
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: scenario(*)
      integer(c_int), value :: rank
    end subroutine
  end interface

  type(lock_type) :: guard[*]
  type(event_type) :: ready[*]
  real(c_double) :: posted_at[*]
  integer(c_long) :: words(1024)[*]

contains

  subroutine work()
    call common_work()
    if (this_image() == 1) call extra_work()
  end subroutine

  subroutine meet_all()
    call work()
    call start_waiting()
    sync all
    call stop_waiting()
  end subroutine

  subroutine meet_first()
    call work()
    if (this_image() == 1) then
      sync images(*)
    else
      call start_waiting()
      sync images(1)
      call stop_waiting()
    end if
  end subroutine

  subroutine add_up()
    integer :: total
    total = 1
    call work()
    call start_waiting()
    call co_sum(total)
    call stop_waiting()
  end subroutine

  subroutine contend()
    logical :: has_lock
    if (this_image() == 1) lock(guard[num_images()])
    sync all
    ! An attempt that fails is no wait.
    if (this_image() /= 1) then
      lock(guard[num_images()], acquired_lock=has_lock)
      if (has_lock) unlock(guard[num_images()])
    end if
    call work()
    if (this_image() /= 1) then
      call start_waiting()
      lock(guard[num_images()])
      call stop_waiting()
    end if
    unlock(guard[num_images()])
    sync all
  end subroutine

  ! The runtime sleeps between its looks at an event, and oversleeping is no one else's fault.
  subroutine signal_all()
    integer :: image
    call work()
    if (this_image() == 1) then
      do image = 2, num_images()
        posted_at[image] = now()
        event post(ready[image])
      end do
    else
      call start_waiting()
      event wait(ready)
      call stop_waiting_at(posted_at)
    end if
    sync all
  end subroutine

  ! Each step puts 800 bytes to the next image, and gets 2,400 from the one before.
  subroutine traffic()
    integer(c_long) :: local(400)
    local = 0
    words(1:100)[modulo(this_image(), num_images()) + 1] = local(1:100)
    local(101:400) = words(101:400)[modulo(this_image() - 2, num_images()) + 1]
    sync all
  end subroutine

  subroutine flood()
    integer :: index
    do index = 1, 20000
      words(modulo(index, 1024) + 1)[modulo(this_image(), num_images()) + 1] = int(index, c_long)
    end do
    sync all
  end subroutine

end module

program coarrays
  use laggard
  use scenarios
  implicit none
  character(32) :: word
  real(c_double) :: seconds
  integer :: argument, step, steps

  call get_command_argument(1, word)
  read (word, *) seconds
  call get_command_argument(2, word)
  steps = prepare_steps(seconds, merge(1, 0, word == 'sleep'))
  do argument = 3, command_argument_count()
    call get_command_argument(argument, word)
    call laggard_begin(word)
    do step = 1, steps
      call laggard_step()
      select case (word)
      case ('sync_all'); call meet_all()
      case ('sync_images'); call meet_first()
      case ('co_sum'); call add_up()
      case ('lock'); call contend()
      case ('event'); call signal_all()
      case ('traffic'); call traffic()
      case ('flood'); call flood()
      case default; error stop 'there is no such scenario'
      end select
    end do
    call laggard_end(word)
    call print_waiting(trim(word) // c_null_char, this_image() - 1)
  end do
  if (this_image() == 1) print '(a, f6.3, a)', '{"load_balance": ', laggard_load_balance(), '}'
end program
