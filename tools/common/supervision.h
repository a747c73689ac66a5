/*
 * How smpirun starts its supervisor:  supervise PATH-OF-SMPIRUN ROLES WORD...
 *
 * The words are smpirun's own argv, and ROLES has a letter for each. The options are in the environment.
 */
#pragma once

enum { SUPERVISOR_PATH_AT = 1, SUPERVISOR_ROLES_AT, SUPERVISOR_WORDS_AT };

enum word_role { ROLE_FLAG = 'f', ROLE_VALUE = 'v', ROLE_OTHER = '.' };
