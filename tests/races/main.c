#include "races.h"

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_make_the_first_contexts),
        cmocka_unit_test(callers_share_a_pool),
        cmocka_unit_test(a_pool_ends_while_its_threads_start),
        cmocka_unit_test(threads_share_working_memory),
        cmocka_unit_test(threads_encode_on_one_context),
        cmocka_unit_test(images_outlive_their_context),
        cmocka_unit_test(threads_share_an_image),
        cmocka_unit_test(threads_share_an_image_that_forgets_tiles),
        cmocka_unit_test(threads_cancel_calls_beside_others),
#ifdef JK_HAVE_JPEG
        cmocka_unit_test(threads_share_a_jpeg_image),
#endif
#ifdef HAVE_DROPIN
        cmocka_unit_test(threads_use_the_drop_in),
#endif
    };
    draw_pixels();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
