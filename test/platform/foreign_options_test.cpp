#include "support/workspace.h"

using ForeignOptions = Workspace;

TEST_F(ForeignOptions, EachIgnoredOptionGetsOneNotice)
{
    write("app.c", "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n");
    write("p.xml",
          platformOf("<config><prop id='maxmin/precision' value='1'/><prop id='cpu/optim' value='TI'/></config>"
                     "<cluster id='c' radical='0-1' speed='1' bw='1' lat='0'/>"));
    succeed("smpicc app.c -o app");
    EXPECT_EQ(succeed("smpirun -platform p.xml --cfg=maxmin/precision:2 --cfg=contexts/factory:raw "
                      "--cfg=contexts/factory:thread ./app 2>&1 | grep ignored | cut -d \"'\" -f 2"),
              "maxmin/precision\ncontexts/factory\ncpu/optim\n");
    EXPECT_FALSE(has(run("smpirun -np 2 -trace-ti ./app").err, "ignored"));
}
