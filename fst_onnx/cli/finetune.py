import click
@click.command()
def finetune(): pass
