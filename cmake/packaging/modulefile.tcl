#%Module1.0
module-whatis "Laggard: live wait-state and root-cause analysis for MPI jobs"

proc ModulesHelp {} {
  puts stderr "Put `laggard run` in front of srun or mpirun. See `man laggard`."
}

# This file is PREFIX/share/laggard/modulefiles/laggard/VERSION, or a link to it.
set prefix [file normalize $ModulesCurrentModulefile/../../../../..]

conflict laggard
prepend-path PATH $prefix/bin
prepend-path CPATH $prefix/include
prepend-path MANPATH $prefix/share/man
