/* The exit status of the rewriter. When it refuses or rejects, its standard output says why; otherwise it has warnings.
 */
#pragma once

enum rewrite_status { REWRITE_DONE = 0, REWRITE_NOT_NEEDED = 10, REWRITE_REFUSED = 11, REWRITE_REJECTED = 12 };
