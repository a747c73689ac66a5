/* The program that each rank of a replay runs. */
int __rankfold_replay(void);

int main(void)
{
    return __rankfold_replay();
}
