#include "../check.h"

static void bad_arguments(void) {
    int x[2] = {0}, y[2];
    MPI_Comm comm = WORLD;
    MPI_Datatype type, builtin = MPI_INT;
    MPI_Group all, group;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FAILS(MPI_ERR_RANK, MPI_Send(x, 1, MPI_INT, size, 0, WORLD));
    FAILS(MPI_ERR_RANK, MPI_Send(x, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD));
    FAILS(MPI_ERR_TAG, MPI_Send(x, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Send(x, -1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Send(x, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    FAILS(MPI_ERR_COMM, MPI_Send(x, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
    FAILS(MPI_ERR_COMM, MPI_Barrier((MPI_Comm)MPI_INT));
    FAILS(MPI_ERR_COMM, MPI_Comm_free(&comm));
    FAILS(MPI_ERR_BUFFER, MPI_Bsend(x, 1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_ARG, MPI_Comm_rank(WORLD, NULL));
    FAILS(MPI_ERR_ROOT, MPI_Bcast(x, 1, MPI_INT, size, WORLD));
    FAILS(MPI_ERR_OP, MPI_Allreduce(x, y, 1, MPI_FLOAT, MPI_BAND, WORLD));
    FAILS(MPI_ERR_OP, MPI_Allreduce(x, y, 1, MPI_INT, MPI_OP_NULL, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Allreduce(x, x, 1, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_REQUEST, MPI_Start(&request));
    FAILS(MPI_ERR_TOPOLOGY, MPI_Cartdim_get(WORLD, x));
    FAILS(MPI_ERR_ARG, MPI_Cart_create(WORLD, 1, (int[]){size + 1}, x, 0, &comm));
    FAILS(MPI_ERR_DIMS, MPI_Dims_create(7, 2, (int[]){2, 0}));
    FAILS(MPI_ERR_KEYVAL, MPI_Comm_set_attr(WORLD, MPI_TAG_UB, x));
    FAILS(MPI_ERR_TYPE, MPI_Type_free(&builtin));
    FAILS(MPI_ERR_COUNT, MPI_Type_contiguous(-1, MPI_INT, &type));
    MPI_Type_contiguous(2, MPI_INT, &type);
    FAILS(MPI_ERR_TYPE, MPI_Send(x, 1, type, 0, 0, WORLD));
    MPI_Type_free(&type);
    MPI_Comm_group(WORLD, &all);
    FAILS(MPI_ERR_RANK, MPI_Group_incl(all, 1, &size, &group));
    FAILS(MPI_ERR_ARG, MPI_Group_range_incl(all, 1, (int[][3]){{0, 0, 0}}, &group));
    MPI_Group_free(&all);

    MPI_Add_error_class(x), MPI_Add_error_string(x[0], "mine");
    FAILS(MPI_ERR_ARG, MPI_Remove_error_class(x[0]));
    CHECK(MPI_Remove_error_string(x[0]) == MPI_SUCCESS && MPI_Remove_error_class(x[0]) == MPI_SUCCESS);
}

static void truncation(void) {
    int out[2] = {1, 2}, in[3] = {0};
    MPI_Request requests[3];
    MPI_Status statuses[3];
    MPI_Isend(out, 2, MPI_INT, next, 0, WORLD, &requests[0]);
    FAILS(MPI_ERR_TRUNCATE, MPI_Recv(in, 1, MPI_INT, previous, 0, WORLD, statuses));
    CHECK(in[1] == 0 && statuses[0].MPI_SOURCE == previous);
    MPI_Isend(out, 2, MPI_INT, next, 1, WORLD, &requests[1]);
    MPI_Irecv(in, 1, MPI_INT, previous, 1, WORLD, &requests[2]);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(3, requests, statuses));
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && class_of(statuses[2].MPI_ERROR) == MPI_ERR_TRUNCATE);
}

static MPI_Comm handled_comm;
static int handled_class;

static void note(MPI_Comm *comm, int *code, ...) {
    handled_comm = *comm;
    handled_class = class_of(*code);
}

static void own_handlers_and_classes(void) {
    MPI_Comm parent, child;
    MPI_Errhandler handler, inherited;
    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_get_errhandler(child, &inherited);
    CHECK(inherited == handler);
    MPI_Errhandler_free(&handler), MPI_Errhandler_free(&inherited);
    MPI_Send(NULL, 0, MPI_INT, size, 0, child);
    CHECK(handled_comm == child && handled_class == MPI_ERR_RANK);

    char text[MPI_MAX_ERROR_STRING];
    int class, code, len;
    MPI_Error_string(MPI_Send(NULL, 0, MPI_INT, size, 0, child), text, &len);
    CHECK(strstr(text, "the latest: `dest` is"));
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "out of cheese");
    MPI_Comm_call_errhandler(parent, code);
    MPI_Error_string(code, text, &len);
    CHECK(handled_comm == parent && handled_class == class && !strcmp(text, "out of cheese"));
    MPI_Error_string(MPI_ERR_TRUNCATE, text, &len);
    CHECK(len > 0 && len == (int)strlen(text));
    MPI_Comm_free(&parent), MPI_Comm_free(&child);
}

MAIN(bad_arguments, truncation, own_handlers_and_classes)
