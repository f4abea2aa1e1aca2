nunatak_sources(sources tests simulator)
add_executable(simulator ${sources})
target_precompile_headers(simulator PRIVATE ${NUNATAK_STD_HEADERS})
target_link_libraries(simulator PRIVATE test_support)
add_test(NAME simulator COMMAND simulator 1 500)
# A table is dropped, adopted by a catalog that has no identity, and registered again.
add_test(NAME simulator-adopted-after-drop COMMAND simulator 31325 --bystanders)
# A transaction changes rows of a file that it has compacted, and deletes are carried over to them.
foreach(seed 4701 8324)
  add_test(NAME simulator-stale-step-${seed} COMMAND simulator ${seed})
endforeach()

# A simulator that passes without a rule could not tell whether that rule works.
foreach(rule file-removed delete-lost second-vector row-changed new-rows read-rows-gone
    changed-reads changed-rows carried-deletes)
  add_test(NAME simulator-without-${rule} COMMAND simulator 1 20000 --without=${rule})
  set_tests_properties(simulator-without-${rule} PROPERTIES
    PASS_REGULAR_EXPRESSION "seed [0-9]+ failed: snapshot")
endforeach()
foreach(rule own-folders added-files orphan-age orphan-names fresh-folder others-folders owner twins
    claims forks copied-warehouse unasked-expiry grace)
  add_test(NAME simulator-without-${rule} COMMAND simulator 1 20000 --without=${rule})
  set_tests_properties(simulator-without-${rule} PROPERTIES
    PASS_REGULAR_EXPRESSION "seed [0-9]+ failed: a bystander was harmed")
endforeach()
