import click
@click.command()
def link(): pass
