# For back ends that compile at run time. Embeds, as `symbol`, the file `output`: the folder's opening.h as it is,
# then its prelude.h and all the kernels, preprocessed.
function(jet2k_embed_kernel_source target symbol output)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_C_COMPILER} -E -P -x c -std=c11 -nostdinc -undef -I ${PROJECT_SOURCE_DIR}/src
            -include ${folder}/prelude.h ${PROJECT_SOURCE_DIR}/src/gpu/kernels/all.h
            -MD -MF ${output}.d -MT ${output} -o ${output}.i
    COMMAND ${CMAKE_COMMAND} -E cat ${folder}/opening.h ${output}.i > ${output}
    DEPENDS ${folder}/opening.h
    DEPFILE ${output}.d
    VERBATIM)
  jet2k_embed(${target} ${symbol} ${output})
endfunction()
