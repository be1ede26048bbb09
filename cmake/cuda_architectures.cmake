# Chooses the GPU architectures to build for.

# fairspeed_cuda_architectures(RESULT NVCC) gives native code for each card in FAIRSPEED_CARDS, to which this
# machine's cards are added, so a tree that several machines share keeps the code of each. Without any, it gives
# sm_90, and sm_75 PTX for every other card.
function(fairspeed_cuda_architectures result nvcc)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE here ERROR_QUIET)
  string(REPLACE "." "" here "${here}")
  string(REGEX MATCHALL "[^\n ;,]+" cards "${FAIRSPEED_CARDS} $ENV{FAIRSPEED_CARDS} ${here}")
  list(FILTER cards INCLUDE REGEX "^(75|[89][0-9]|[1-9][0-9][0-9])$")
  list(REMOVE_DUPLICATES cards)
  list(SORT cards COMPARE NATURAL)
  set(FAIRSPEED_CARDS "${cards}" CACHE STRING "The architectures of the cards that this build is for" FORCE)

  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  set(chosen "")
  foreach(card IN LISTS cards)
    if(card IN_LIST known)
      list(APPEND chosen ${card}-real)
    else()
      # The card is newer than the compiler. It runs this PTX, and its speedups are marked for that.
      list(APPEND chosen 80-virtual)
    endif()
  endforeach()
  if(NOT chosen)
    set(chosen 75-virtual 90-real)
  endif()
  list(REMOVE_DUPLICATES chosen)
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

# Hopper's fastest instructions exist only in sm_90a, which every sm_90 card runs.
function(fairspeed_use_all_of_hopper architectures)
  list(TRANSFORM ${architectures} REPLACE "^90$" "90-real;90-virtual")
  set(list ${${architectures}})
  list(TRANSFORM list REPLACE "^90-real$" "90a-real")
  set(${architectures} ${list} PARENT_SCOPE)
endfunction()
